import shutil
from pathlib import Path

import binperc as bp
from binperc.experiments.identity.revision import built_in_revision, source_revision

PACKAGE = Path(bp.__file__).parent


def test_an_edit_to_any_file_that_the_solvers_may_import_starts_a_new_series(tmp_path):
    copy = shutil.copytree(PACKAGE, tmp_path / "binperc", ignore=shutil.ignore_patterns("__pycache__"))
    seen = {source_revision(copy)}
    assert seen == {built_in_revision()}
    for file in sorted(copy.rglob("*.py")):
        file.write_text(file.read_text("utf-8") + "\nEDITED = True\n", "utf-8")
        decides_a_run = file.relative_to(copy).parts[0] in ("solvers", "model", "operators", "support")
        assert (source_revision(copy) not in seen) == decides_a_run, file
        seen.add(source_revision(copy))
