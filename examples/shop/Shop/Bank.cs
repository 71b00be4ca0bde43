namespace Shop;

/// <summary>Stands in for a payment provider. The tests spend their time waiting for it.</summary>
public static class Bank
{
    public static async Task<bool> Accepts(string? card)
    {
        await Task.Delay(TimeSpan.FromMilliseconds(650));
        return card is "visa" or "mastercard" or "amex";
    }
}
