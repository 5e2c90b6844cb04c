import sys

from ctrlgen.cli.main import main

sys.exit(main())
