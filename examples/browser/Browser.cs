using OpenQA.Selenium;
using OpenQA.Selenium.Chrome;

namespace ShoppingList;

/// <summary>One browser for the whole suite, in a static.</summary>
[SetUpFixture]
public static class Browser
{
    public static IWebDriver Driver { get; private set; } = null!;

    [OneTimeSetUp]
    public static void Start()
    {
        var options = new ChromeOptions { BinaryLocation = OnPath("chromium") };
        options.AddArguments("--headless", "--disable-gpu", "--disable-quic", "--no-first-run");
        options.AddArguments("--disable-background-networking", "--disable-component-update", "--disable-sync");
        if (Environment.IsPrivilegedProcess)
        {
            // Chromium refuses to start as root with its sandbox.
            options.AddArgument("--no-sandbox");
        }

        Driver = new ChromeDriver(ChromeDriverService.CreateDefaultService(OnPath("chromedriver")), options);
    }

    [OneTimeTearDown]
    public static void Quit() => Driver?.Dispose();

    private static string OnPath(string program) =>
        Environment.GetEnvironmentVariable("PATH")!.Split(':').Select(folder => Path.Combine(folder, program))
            .FirstOrDefault(File.Exists) ?? throw new FileNotFoundException($"{program} is not on PATH");
}
