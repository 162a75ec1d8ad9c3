import stat

import pytest

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.lake.metadata import FORMAT_VERSION, check_format, privacy_key, stamp_format
from registry_lakehouse.settings import Settings


def test_a_local_lake_makes_its_key_once_and_keeps_it_private(settings):
    assert privacy_key(settings) == privacy_key(settings)
    assert stat.S_IMODE((settings.root_path / "_privacy.key").stat().st_mode) == 0o600


def test_a_lake_refuses_any_key_but_its_own(settings):
    assert privacy_key(Settings(root=settings.root, privacy_key="first")) == b"first"
    with pytest.raises(LakehouseError, match="not the one this lake"):
        privacy_key(Settings(root=settings.root, privacy_key="second"))
    with pytest.raises(LakehouseError, match="key that it was first loaded with"):
        privacy_key(settings)


def test_a_lake_from_a_newer_release_is_refused(settings):
    stamp_format(settings.root_path)
    check_format(settings.root_path)
    (settings.root_path / "_lake.json").write_text(f'{{"format_version": {FORMAT_VERSION + 1}}}')
    with pytest.raises(LakehouseError, match="Upgrade registry-lakehouse"):
        check_format(settings.root_path)
