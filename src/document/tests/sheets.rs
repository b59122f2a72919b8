use crate::document::sheet::Sheet;

#[test]
fn a_sheet_comes_back_as_it_was_written() {
    let text = "# A comment\r\ntitle: Evict\r\nStatus: One\r\n  .\r\n  Two\r\nStep: [x] Measure\r\n\
        Labels: A, b\r\n\r\n# A heading\r\n\r\nTitle: no field\r\n";
    let sheet = Sheet::read(text).unwrap().unwrap();
    assert_eq!(&*sheet.summary, "One\n\nTwo");
    assert_eq!(&*sheet.body, "# A heading\n\nTitle: no field");
    assert_eq!(Sheet::read(&sheet.write()).unwrap(), Some(sheet));
}

#[test]
fn each_fault_of_a_sheet_is_named_with_its_line() {
    let text = "Title: Evict\nPriority: soon\nTitle: Again\nThe body, too early.\n";
    let refusal = Sheet::read(text).unwrap_err().to_string();
    for line in ["line 2", "line 3", "line 4"] {
        assert!(refusal.contains(line), "{refusal}");
    }
}
