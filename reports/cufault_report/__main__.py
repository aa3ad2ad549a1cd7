import sys

from cufault_report.cli import main

sys.exit(main())
