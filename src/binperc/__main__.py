import sys

from binperc.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
