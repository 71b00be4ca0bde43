namespace Notes;

public sealed class Scenarios : IDisposable
{
    private readonly NotesApp app = new();

    public void Dispose() => app.Dispose();

    [Fact]
    public void TypingIsSaved()
    {
        Desktop.Type("buy flour, eggs, butter and two lemons for the cake");

        Assert.Equal("buy flour, eggs, butter and two lemons for the cake", app.Save());
    }

    [Fact]
    public void CopyFillsTheClipboard()
    {
        Desktop.Type("the meeting has moved to half past three on friday");
        Desktop.Press("ctrl+a", "ctrl+c");
        app.Save();

        Assert.Equal("the meeting has moved to half past three on friday", Desktop.Clipboard);
    }

    [Fact]
    public void PasteTakesAnotherProgramsText()
    {
        Desktop.Clipboard = "4711";
        Desktop.Type("the code for the side door of the workshop is ");
        Desktop.Press("ctrl+v");

        Desktop.Await(() => app.Save() == "the code for the side door of the workshop is 4711", "the paste");
    }

    [Fact]
    public void CutEmptiesTheNote()
    {
        Desktop.Type("this line belongs in quite another note altogether");
        Desktop.Press("ctrl+a", "ctrl+x");

        Assert.Equal("", app.Save());
        Assert.Equal("this line belongs in quite another note altogether", Desktop.Clipboard);
    }

    [Fact]
    public void UndoBringsBackWhatWasDeleted()
    {
        Desktop.Type("water the tomatoes every evening until september");
        Desktop.Press("ctrl+a", "BackSpace", "ctrl+z");

        Assert.Equal("water the tomatoes every evening until september", app.Save());
    }

    [Fact]
    public void FindTakesTheFocusAndGivesItBack()
    {
        Desktop.Type("paint the fence green before the rain");
        Desktop.Press("ctrl+f");
        Desktop.AwaitFocus("Find");
        Desktop.Type("green");
        Desktop.Press("Return");
        Desktop.AwaitFocus("Notes");
        Desktop.Type("white");

        Assert.Equal("paint the fence white before the rain", app.Save());
    }

    [Fact]
    public void ANoteOutlastsTheApp()
    {
        Desktop.Type("return the library books");
        app.Save();
        app.Reopen();
        Desktop.Type(" by the end of the week");

        Assert.Equal("return the library books by the end of the week", app.Save());
    }
}
