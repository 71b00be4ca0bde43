"""A small note editor, the app under test. It saves to note.txt in the current folder."""

import tkinter
from collections.abc import Callable
from pathlib import Path
from tkinter import simpledialog

NOTE = Path("note.txt")


class Notes:
    def __init__(self, window: tkinter.Tk) -> None:
        self.window = window
        self.text = tkinter.Text(window, undo=True, width=70, height=20)
        self.text.pack()
        self.text.insert("1.0", NOTE.read_text() if NOTE.exists() else "")
        self.text.edit_reset()
        self.text.focus_set()
        self.title_while_focused("Text", "Notes")
        self.title_while_focused("Entry", "Find")
        self.bind("<Control-s>", self.save)
        self.bind("<Control-a>", lambda: self.text.tag_add("sel", "1.0", "end-1c"))
        self.bind("<Control-f>", self.find)
        self.bind("<Control-q>", window.destroy)

    def title_while_focused(self, kind: str, title: str) -> None:
        """X gives a window the focus before Tk takes its keys, so the title tells when it does."""
        self.window.bind_class(
            kind, "<FocusIn>", lambda event: event.widget.winfo_toplevel().title(title)
        )
        self.window.bind_class(
            kind, "<FocusOut>", lambda event: event.widget.winfo_toplevel().title("")
        )

    def bind(self, keys: str, action: Callable[[], None]) -> None:
        def handle(event: object) -> str:
            self.window.after_idle(action)
            return "break"

        self.text.bind(keys, handle)

    def save(self) -> None:
        draft = NOTE.with_suffix(".new")
        draft.write_text(self.text.get("1.0", "end-1c"))
        draft.rename(NOTE)

    def find(self) -> None:
        wanted = simpledialog.askstring("", "Text to select:", parent=self.window)
        start = self.text.search(wanted, "1.0") if wanted else ""
        if wanted and start:
            self.text.tag_add("sel", start, f"{start}+{len(wanted)}c")
            self.text.mark_set("insert", start)
        self.text.focus_set()


if __name__ == "__main__":
    Notes(tkinter.Tk()).window.mainloop()
