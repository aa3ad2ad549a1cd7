"""Running `cufault sweep` against the fake driver, and reading what it wrote."""

from xml.etree import ElementTree

from driver_programs import USER, recorded, with_driver
from programs import SUITES, execute

ALLOCS = ("--calls", "alloc")
BATCH_USER = SUITES / "batch_user"
# For a program that tells its runs apart, or signals the test, through a file.
SHARED = "--no-isolation"


def sweep(parts, *flags, program=USER, **variables):
    return recorded("sweep", flags, [program, *parts.split()], **variables)


def classes(done):
    return [site["class"] for site in done.record["sites"]]


def junit():
    return ElementTree.parse("junit.xml").getroot()


def problems(root):
    """For each test, the element and the type of its problem, if it has one."""
    return [[(each.tag, each.get("type")) for each in test] for test in root.iter("testcase")]


def replay(site):
    return execute("sh", "-c", site["replay"], env=with_driver())
