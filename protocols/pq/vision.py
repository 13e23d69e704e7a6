"""ResNet-50 behind the step that makes its input from a small 8-bit tile."""

import torch
import transformers


class Classifier(torch.nn.Module):
    def __init__(self, network):
        super().__init__()
        self.network = network
        self.register_buffer("mean", torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1))
        self.register_buffer("spread", torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1))

    def forward(self, tiles):
        pixels = torch.nn.functional.interpolate(tiles.to(self.mean.dtype) / 255, size=224, mode="bilinear")
        return self.network((pixels - self.mean) / self.spread).logits


def load(folder):
    return Classifier(transformers.AutoModelForImageClassification.from_pretrained(folder))
