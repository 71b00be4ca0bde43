namespace Shop;

/// <summary>What is on the shelves. It is static, so a process has only one.</summary>
public static class Stock
{
    private static readonly Dictionary<string, int> Shelves = [];

    public static int Count(string item) => Shelves.GetValueOrDefault(item);

    public static void Add(string item, int quantity) => Shelves[item] = Count(item) + quantity;

    public static void Clear() => Shelves.Clear();
}
