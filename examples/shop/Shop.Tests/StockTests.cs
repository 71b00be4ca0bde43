namespace Shop.Tests;

public class StockTests : ShopTest
{
    [Test]
    public async Task FallsWithEachSale()
    {
        await Buy(1, "tea");
        await Buy(2, "tea");
        Assert.That(Stock.Count("tea"), Is.EqualTo(2));
    }

    [Test]
    public async Task IsKeptWhenTheCardIsDeclined()
    {
        await Buy(1, "tea", "expired");
        Assert.That(Stock.Count("tea"), Is.EqualTo(5));
    }
}
