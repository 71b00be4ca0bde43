using System.Diagnostics;

namespace Notes;

/// <summary>The keyboard, the focus and the clipboard of the display, which has one of each.</summary>
internal static class Desktop
{
    private static readonly TimeSpan Patience = TimeSpan.FromSeconds(30);

    public static string Clipboard
    {
        get => Run("xclip", "-selection", "clipboard", "-out");
        set => Run("sh", "-c", "printf %s \"$0\" | xclip -selection clipboard >/dev/null 2>&1", value);
    }

    /// <summary>Types into whichever window has the focus, as fast as a quick typist.</summary>
    public static void Type(string text)
    {
        using (Step.Begin("type"))
        {
            Run("xdotool", "type", "--delay", "160", "--", text);
        }
    }

    public static void Press(params string[] keys) => Run("xdotool", ["key", "--delay", "50", .. keys]);

    public static void AwaitFocus(string title) =>
        Await(() => Run("xdotool", "getwindowfocus", "getwindowname").Trim() == title, $"{title} to get the focus");

    public static void Await(Func<bool> condition, string what)
    {
        for (var watch = Stopwatch.StartNew(); !condition(); Thread.Sleep(50))
        {
            Assert.True(watch.Elapsed < Patience, $"gave up waiting for {what}");
        }
    }

    private static string Run(string program, params string[] arguments)
    {
        var start = new ProcessStartInfo(program, arguments) { RedirectStandardOutput = true, RedirectStandardError = true };
        using Process process = Process.Start(start)!;
        string output = process.StandardOutput.ReadToEnd();
        process.WaitForExit();
        return output;
    }
}
