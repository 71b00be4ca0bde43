// The runtime calls this in each test host, before the host's own code. variables.c sets it up.
using System;
using System.Diagnostics;
using System.IO;
using System.Threading;

internal static class StartupHook
{
    private const int SpareThreads = 16;

    public static void Initialize()
    {
        GrowThreadPool();
        // This process only starts the one that runs the tests, which needs the variables too.
        if (Take("LANES_STARTUP_RELAY") != null)
        {
            return;
        }
        if (Take("LANES_STARTUP_DEBUG") != null)
        {
            AwaitDebugger();
        }

        string names = Take("LANES_STARTUP_VARIABLES") ?? "";
        foreach (string name in names.Split(new[] { ' ' }, StringSplitOptions.RemoveEmptyEntries))
        {
            Take(name);
        }
        Environment.SetEnvironmentVariable("DOTNET_STARTUP_HOOKS", Take("LANES_STARTUP_HOOKS"));
    }

    // Raising the minimum raises the number of threads that the pool starts without delay, and
    // lowering it again leaves that number. So the pool is as earlier tests could have left it.
    private static void GrowThreadPool()
    {
        ThreadPool.GetMinThreads(out int workers, out int ports);
        if (ThreadPool.SetMinThreads(workers + SpareThreads, ports))
        {
            ThreadPool.SetMinThreads(workers, ports);
        }
    }

    // xUnit's adapter also starts the program to ask what it is and to list its tests, and gives it
    // its arguments in a file, after "@@". It reads the standard output.
    private static void AwaitDebugger()
    {
        string[] words = Environment.GetCommandLineArgs();
        words = words.Length == 3 && words[1] == "@@" ? File.ReadAllLines(words[2]) : words;
        if (Array.IndexOf(words, "-assemblyInfo") >= 0 || Array.IndexOf(words, "-list") >= 0)
        {
            return;
        }

        Process self = Process.GetCurrentProcess();
        Console.Error.WriteLine("Waiting for a debugger to attach.");
        Console.Error.WriteLine("Process Id: " + self.Id + ", Name: " + self.ProcessName);
        while (!Debugger.IsAttached)
        {
            Thread.Sleep(100);
        }
    }

    private static string Take(string name)
    {
        string value = Environment.GetEnvironmentVariable(name);
        Environment.SetEnvironmentVariable(name, null);
        return value;
    }
}
