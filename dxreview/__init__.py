"""Radiologists compare model-written captions, and their preferences train the next model."""

import os

lazy from dxreview.flags import check

__all__ = ["check"]

# People set these very high to mean "wait for ever", but the Hub's client cannot connect at all with a
# timeout of over 24 days. It reads them when it is imported.
for _name in ("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"):
    if os.environ.get(_name, "").isdecimal():
        os.environ[_name] = str(min(int(os.environ[_name]), 86_400))
