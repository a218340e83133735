import hmac

import pandas as pd
import pytest

import nlp_toolkit as nt

KEY = "a secret of some length"


@pytest.mark.parametrize("second", ["share.2024.csv", "share.2023.xlsx", "share.2023.csv"])
def test_links_are_never_lost(cli, reports, tmp_path, second):
    pseudonyms = {}
    for part, out in ((reports[:5], "share.2023.csv"), (reports[5:9], second)):
        part.to_csv(tmp_path / "in.csv", index=False)
        assert cli("redact", tmp_path / "in.csv", "--out", tmp_path / out)[0] == 0
        pseudonyms |= dict(zip(nt.read_table(tmp_path / out)["report_id"], part["report_id"], strict=True))
    links = pd.concat(map(nt.read_table, tmp_path.glob("*-private/links*.csv")))
    assert dict(zip(links["report_id_pseudonym"], links["report_id"], strict=True)) == pseudonyms
    assert (tmp_path / "share.2023-private" / "audit.html").exists()


def test_a_mistyped_key_is_refused(cli, reports, tmp_path):
    reports[:3].to_csv(tmp_path / "in.csv", index=False)
    status, printed = cli("redact", tmp_path / "in.csv", "--key", tmp_path / "kye.txt", "--out", tmp_path / "a.csv")
    assert status == 2 and "There is no key" in printed
    assert [file.name for file in tmp_path.iterdir()] == ["in.csv"]


def test_pseudonyms_are_keyed_hashes():
    table = pd.DataFrame({"report_id": ["R7"], "patient_id": ["AB12"], "text": ["No mass."]})
    first, other, *keyless = (nt.redact_reports(table, key=key).iloc[0] for key in (KEY, KEY + "!", None, None))
    assert first["report_id"] == "R" + hmac.new(KEY.encode(), b"report_id:R7", "sha256").hexdigest()[:20]
    assert first["patient_id"] == "P" + hmac.new(KEY.encode(), b"patient_id:ab12", "sha256").hexdigest()[:20]
    assert len({row["patient_id"] for row in (first, other, *keyless)}) == 4
