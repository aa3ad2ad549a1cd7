"""The formats in docs/schemas as types. scripts/generate_types.py writes a module for each.

Unknown members are ignored, and a member that a record may lack has a default.
"""

from cufault_report.documents.bench import Bench
from cufault_report.documents.diff import Diff
from cufault_report.documents.fence import Fence
from cufault_report.documents.fleet import Fleet
from cufault_report.documents.fuzz import Fuzz
from cufault_report.documents.inject import Inject
from cufault_report.documents.run import Run
from cufault_report.documents.shake import Shake
from cufault_report.documents.sweep import Sweep
from cufault_report.documents.trace import Trace

Document = Run | Bench | Diff | Fleet | Sweep | Inject | Fence | Trace | Shake | Fuzz

NEWEST_VERSION = 1
DOCUMENT_TYPES: dict[str, type[Document]] = {
    "cufault-run": Run,
    "cufault-bench": Bench,
    "cufault-diff": Diff,
    "cufault-fleet": Fleet,
    "cufault-sweep": Sweep,
    "cufault-inject": Inject,
    "cufault-fence": Fence,
    "cufault-trace": Trace,
    "cufault-shake": Shake,
    "cufault-fuzz": Fuzz,
}
