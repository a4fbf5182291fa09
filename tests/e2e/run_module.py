"""run_module.py NAME: runs one file's tests. If none fails but some are skipped, it prints why and
exits with 77, so that the file shows as skipped and not as passed."""

import sys
import unittest

result = unittest.main(module=sys.argv[1], argv=sys.argv[:1], verbosity=2, exit=False).result
for test, reason in result.skipped:
    print(f"Skipped {test}: {reason}")
sys.exit(1 if not result.wasSuccessful() else 77 if result.skipped else 0)
