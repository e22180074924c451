"""The file that the Flex Template's launcher runs."""

import sys

from pipeline.flex import launch

sys.exit(launch(sys.argv[1:]))
