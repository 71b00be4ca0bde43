using Npgsql;

namespace Orders;

public class CountingTests : DatabaseTest
{
    [OneTimeSetUp]
    public void PlaceOrders()
    {
        foreach (string customer in new[] { "ada", "ada", "grace", "linus" })
        {
            Place(customer, 500);
        }
    }

    [Test]
    public void EveryOrderIsThere() => Assert.That(Query("SELECT count(*) FROM orders"), Is.EqualTo(4));

    [Test]
    public void CustomersAreCountedOnce() =>
        Assert.That(Query("SELECT count(DISTINCT customer) FROM orders"), Is.EqualTo(3));
}

public class RevenueTests : DatabaseTest
{
    [OneTimeSetUp]
    public void PlaceOrders()
    {
        foreach (int cents in new[] { 100, 250, 400, 1250 })
        {
            Place("ada", cents);
        }
    }

    [Test]
    public void TheTotalAddsUp() => Assert.That(Query("SELECT sum(cents) FROM orders"), Is.EqualTo(2000));

    [Test]
    public void TheLargestIsFound() => Assert.That(Query("SELECT max(cents) FROM orders"), Is.EqualTo(1250));
}

public class ShippingTests : DatabaseTest
{
    [Test]
    public void ShippingLeavesOnlyLaterOrdersOpen()
    {
        Place("ada", 300);
        Place("grace", 700);
        Query("UPDATE orders SET state = 'shipped'");
        Place("linus", 900);

        Assert.That(Query("SELECT string_agg(customer, ',') FROM orders WHERE state = 'open'"), Is.EqualTo("linus"));
    }
}

public class RefusalTests : DatabaseTest
{
    [Test]
    public void AFreeOrderIsRefusedAndLeavesNothing()
    {
        Place("ada", 300);
        Assert.Throws<PostgresException>(() => Place("grace", 0));
        Place("linus", 900);

        Assert.That(Query("SELECT count(*) FROM orders"), Is.EqualTo(2));
    }
}
