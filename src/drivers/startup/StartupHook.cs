// The runtime calls this in each test host, before the host's own code. variables.c sets it up.
using System;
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

    private static string Take(string name)
    {
        string value = Environment.GetEnvironmentVariable(name);
        Environment.SetEnvironmentVariable(name, null);
        return value;
    }
}
