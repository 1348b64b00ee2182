"""Where the tests find their files."""

import os
from pathlib import Path

ROOT = Path(__file__).parents[1]
SHOP = str(ROOT / "examples" / "shop.csv")
SHARED = Path(os.environ.get("SEQSIFT_SHARED", ROOT.parent / "shared"))
