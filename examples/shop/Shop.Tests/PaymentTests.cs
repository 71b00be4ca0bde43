using System.Net;

namespace Shop.Tests;

public class PaymentTests : ShopTest
{
    [TestCase("mastercard")]
    [TestCase("amex")]
    public async Task AcceptsCard(string card)
    {
        Assert.That(await Buy(1, "tea", card), Is.EqualTo(HttpStatusCode.OK));
    }

    [Test]
    public async Task DeclinesAnExpiredCard()
    {
        Assert.That(await Buy(1, "tea", "expired"), Is.EqualTo(HttpStatusCode.PaymentRequired));
    }
}
