using System.Diagnostics;
using System.Net;
using System.Net.Sockets;
using System.Runtime.CompilerServices;

namespace Bench;

public static class Work
{
    // Optimised from the first call, so that a step costs the same in a new process as in an old one.
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public static void Compute(long steps)
    {
        // Xorshift: each step needs the one before, and the state never becomes zero.
        ulong state = 1;
        for (long step = 0; step < steps; step++)
        {
            state ^= state << 13;
            state ^= state >> 7;
            state ^= state << 17;
        }
        Require(state != 0);
    }

    /// <summary>Small calls through an interface, which gain most from the last tier of the JIT.</summary>
    public static void Sort(int rounds)
    {
        Random random = new(1);
        for (int round = 0; round < rounds; round++)
        {
            int[] numbers = [.. Enumerable.Range(0, 1000).Select(_ => random.Next())];
            Array.Sort(numbers, new Descending());
            Require(numbers[0] >= numbers[^1]);
        }
    }

    private sealed class Descending : IComparer<int>
    {
        public int Compare(int left, int right) => right.CompareTo(left);
    }

    public static void Connect(int port, int count)
    {
        List<TcpClient> open = [.. Enumerable.Range(0, count).Select(_ => new TcpClient())];
        open.ForEach(client => client.ConnectAsync(IPAddress.Loopback, port).Wait());
        open.ForEach(client => client.Dispose());
    }

    // Through a delegate, where no reading of the code finds how long it is.
    private static readonly Action<int> Sleep = Thread.Sleep;

    public static void Pause(int milliseconds) => Sleep(milliseconds);

    public static void Serve(int milliseconds)
    {
        using TcpListener server = TcpListener.Create(58091);
        server.Start();
        Thread.Sleep(milliseconds);
    }

    /// <summary>Fails if another test writes the file meanwhile.</summary>
    public static void Keep(string path, int milliseconds)
    {
        string mark = Guid.NewGuid().ToString();
        File.WriteAllText(path, mark);
        Thread.Sleep(milliseconds);
        Require(File.ReadAllText(path) == mark);
    }

    public static void WriteFiles(string parent, int count)
    {
        DirectoryInfo folder = Directory.CreateDirectory(Path.Combine(parent, $"{Guid.NewGuid()}"));
        for (int number = 0; number < count; number++)
        {
            File.WriteAllText(Path.Combine(folder.FullName, $"{number}.txt"), "text");
        }
    }

    /// <summary>Waits 600 ms in 30 steps, each of which needs a core at once.</summary>
    public static void MeetDeadline()
    {
        Stopwatch clock = Stopwatch.StartNew();
        for (int step = 0; step < 30; step++)
        {
            Task.Delay(20).Wait();
        }
        Require(clock.ElapsedMilliseconds < 1000);
    }

    public static void Hold(int megabytes, int milliseconds)
    {
        byte[] block = new byte[megabytes * 1_000_000];
        Array.Fill(block, (byte)1);
        Thread.Sleep(milliseconds);
        Require(block[^1] == 1);
    }

    public static void Require(bool condition)
    {
        if (!condition)
        {
            throw new InvalidOperationException();
        }
    }
}
