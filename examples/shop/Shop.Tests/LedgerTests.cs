namespace Shop.Tests;

public class LedgerTests : ShopTest
{
    [Test]
    public async Task ListsSalesInOrder()
    {
        await Buy(2, "tea");
        await Buy(1, "tea");
        Assert.That(Ledger.Read(), Is.EqualTo(new[] { "buy 2 tea", "buy 1 tea" }));
    }

    [Test]
    public async Task LeavesOutRefusedOrders()
    {
        await Buy(9, "tea");
        Assert.That(Ledger.Read(), Is.Empty);
    }
}
