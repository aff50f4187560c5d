// Colours the SQL editor, with the CodeMirror that Datasette ships. The form works without it.
const text = document.getElementById("sql-editor");
const run = () => text.form.requestSubmit();
const editor = CodeMirror.fromTextArea(text, {
  mode: "text/x-sql",
  lineWrapping: true,
  screenReaderLabel: "SQL query",
  // Tab goes on to the next control, so the keyboard is never trapped here.
  extraKeys: { Tab: false, "Shift-Tab": false, "Shift-Enter": run, "Ctrl-Enter": run, "Cmd-Enter": run },
});

const format = document.getElementById("sql-format");
format.hidden = false;
format.addEventListener("click", () => editor.setValue(sqlFormatter.format(editor.getValue())));
