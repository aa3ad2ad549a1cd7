import sys

from cufault.launcher import main

sys.exit(main())
