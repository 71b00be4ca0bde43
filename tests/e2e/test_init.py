"""What `lanes init` suggests for a database server that lanes cannot start."""

import re

import pytest
from harness import Lanes


@pytest.mark.parametrize("package, name, client", [
    ("Microsoft.EntityFrameworkCore.SqlServer", "sqlserver", "sqlcmd"),
    ("Microsoft.Data.SqlClient", "sqlserver", "sqlcmd"),
    ("MySqlConnector", "mysql", "mysql"),
])
def test_a_client_gets_a_database_for_each_lane(
    lanes: Lanes, package: str, name: str, client: str
) -> None:
    lanes.write("Data.csproj", f'<Project><PackageReference Include="{package}" /></Project>')
    assert f"off [service {name}]" in lanes("init").expect(0).stdout
    written = (lanes.folder / "lanes.ini").read_text()
    assert f"# create = {client} " in written and "[shared" not in written

    lanes.write("lanes.ini", re.sub(r"^# (?=\[|[\w-]+ = )", "", written, flags=re.M))
    lanes("lock", "--", "true").expect(0)
