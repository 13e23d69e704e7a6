from validation.documents.content.regulations import cross_reference


def test_every_section_of_part_11_that_asks_for_a_control_has_a_row():
    rows = {row[0].rstrip("*"): row for row in cross_reference().sections[0].exhibits[0].rows}
    sections = {clause.partition("(")[0] for clause in rows}
    assert sections == {"11.10", "11.30", "11.50", "11.70", "11.100", "11.200", "11.300"}
    assert "two or more people" in rows["11.200(a)(3)"][1]
    _, subject, record, duty = rows["11.300(d)"]
    assert ("immediately" in subject, "Nobody is alerted" in record, "at once" in duty) == (True,) * 3
