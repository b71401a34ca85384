import sys
from pathlib import Path

# The makers of photos and guesses are shared with the benchmark, which imports them by these names too.
sys.path.insert(0, str(Path(__file__).parent))
