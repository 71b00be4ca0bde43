using System.Net;

namespace Shop.Tests;

public class RefundTests : ShopTest
{
    [Test]
    public async Task PutsTheItemsBack()
    {
        Assert.That(await Buy(2, "tea"), Is.EqualTo(HttpStatusCode.OK));
        await Refund(2, "tea");
        Assert.That(Stock.Count("tea"), Is.EqualTo(5));
    }

    [Test]
    public async Task NeedsASale()
    {
        Assert.That(await Refund(1, "tea"), Is.EqualTo(HttpStatusCode.Conflict));
    }
}
