"""A site's certificate authority and time authority, made and run by OpenSSL."""

import contextlib
import http.server
import subprocess
import threading


def openssl(*words, cwd, data=None):
    done = subprocess.run(["openssl", *map(str, words)], cwd=cwd, input=data, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def certify(folder, name, *extensions, issuer="ca"):
    """Writes NAME.key and NAME.pem."""
    signer = ["-CA", f"{issuer}.pem", "-CAkey", f"{issuer}.key"] if issuer else []
    openssl(
        *("req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "30", "-subj", f"/CN={name}", *signer),
        *("-keyout", f"{name}.key", "-out", f"{name}.pem"),
        *(word for extension in extensions for word in ("-addext", extension)),
        cwd=folder,
    )


def authority(folder, name="ca"):
    certify(folder, name, "basicConstraints=critical,CA:TRUE", "keyUsage=keyCertSign", issuer=None)


def person(folder, name, issuer="ca"):
    certify(
        folder, name, "basicConstraints=CA:FALSE", "keyUsage=digitalSignature,nonRepudiation", issuer=issuer
    )


@contextlib.contextmanager
def time_authority(folder):
    """Yields the address, on loopback. Its root is ca.pem."""
    usage = "keyUsage=critical,digitalSignature", "extendedKeyUsage=critical,timeStamping"
    certify(folder, "tsa", "basicConstraints=CA:FALSE", *usage)
    (folder / "serial").write_text("01\n")
    (folder / "tsa.cnf").write_text(
        "[tsa]\ndefault_tsa=own\n[own]\nserial=serial\nsigner_cert=tsa.pem\nsigner_key=tsa.key\n"
        "signer_digest=sha256\ndefault_policy=1.2.3\ndigests=sha256,sha384,sha512\ness_cert_id_alg=sha256\n"
    )

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            (folder / "query").write_bytes(self.rfile.read(int(self.headers["Content-Length"])))
            reply = openssl("ts", "-reply", "-config", "tsa.cnf", "-queryfile", "query", cwd=folder)
            self.send_response(200)
            self.send_header("Content-Type", "application/timestamp-reply")
            self.end_headers()
            self.wfile.write(reply)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
