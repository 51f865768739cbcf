"""Settings that shorten every command. They affect the whole process."""

import atexit
import gc
import sys
from typing import cast


def configure_process() -> None:
    # jsonschema's optional checker of IRIs takes a second to import, and no schema here has one.
    cast(dict, sys.modules).setdefault("rfc3987_syntax", None)
    # At the default threshold, garbage collection takes a sixth of a rebuild of the site.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)  # or the collections at exit scan every imported module
