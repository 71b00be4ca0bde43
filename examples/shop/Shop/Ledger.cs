namespace Shop;

/// <summary>The day's sales, one a line. The path is fixed, so a machine has only one.</summary>
public static class Ledger
{
    private const string FilePath = "/tmp/shop-ledger.txt";

    public static string[] Read() => File.Exists(FilePath) ? File.ReadAllLines(FilePath) : [];

    public static void Write(string entry) => File.AppendAllLines(FilePath, [entry]);

    public static void Clear() => File.Delete(FilePath);
}
