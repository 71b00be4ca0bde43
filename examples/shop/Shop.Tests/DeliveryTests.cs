using System.Net;

namespace Shop.Tests;

public class DeliveryTests : ShopTest
{
    [Test]
    public async Task PutsANewItemOnSale()
    {
        Assert.That(await Buy(1, "coffee"), Is.EqualTo(HttpStatusCode.Conflict));
        Stock.Add("coffee", 1);
        Assert.That(await Buy(1, "coffee"), Is.EqualTo(HttpStatusCode.OK));
    }

    [Test]
    public async Task AddsToWhatIsLeft()
    {
        await Buy(4, "tea");
        Stock.Add("tea", 10);
        Assert.That(Stock.Count("tea"), Is.EqualTo(11));
    }
}
