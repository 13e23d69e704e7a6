"""From sentences to their sentiment and its probability."""

import torch
import transformers


def load(folder, device):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder).to(device).eval()

    def tokenise(sentences):
        return tokenizer(sentences, padding=True, return_token_type_ids=False, return_tensors="pt").to(device)

    @torch.no_grad()
    def classify(tokens):
        return model(**tokens).logits.softmax(-1).max(-1)

    def answer(best):
        pairs = zip(best.indices.tolist(), best.values.tolist())  # noqa: B905 - the target may be Python 3.9
        return [{"label": model.config.id2label[index], "probability": share} for index, share in pairs]

    return {"tokenise": tokenise, "classify": classify, "answer": answer}
