// Copy this file into a test project. Outside lanes it does nothing.
#nullable enable
using System;
using System.IO;
using System.Text;

/// <summary>A named part of a test: <c>using (Step.Begin("open project")) { ... }</c></summary>
internal sealed class Step : IDisposable
{
    private readonly string name;
    private bool ended;

    private Step(string name) => this.name = name;

    public static Step Begin(string name)
    {
        var step = new Step(name.Replace('\r', ' ').Replace('\n', ' '));
        step.Write("begin");
        return step;
    }

    public void Dispose()
    {
        if (!ended)
        {
            ended = true;
            Write("end");
        }
    }

    private void Write(string verb)
    {
        string? path = Environment.GetEnvironmentVariable("LANES_STEPS");
        if (string.IsNullOrEmpty(path) || !File.Exists(path))
        {
            return;
        }

        double seconds = (DateTime.UtcNow - DateTime.UnixEpoch).TotalSeconds;
        byte[] line = Encoding.UTF8.GetBytes(FormattableString.Invariant($"{seconds:F6} {verb} {name}\n"));
        using var pipe = new FileStream(path, FileMode.Open, FileAccess.Write, FileShare.ReadWrite);
        pipe.Write(line, 0, line.Length);
    }
}
