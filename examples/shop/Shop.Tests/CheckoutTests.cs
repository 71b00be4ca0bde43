using System.Net;

namespace Shop.Tests;

public class CheckoutTests : ShopTest
{
    [TestCase(1, ExpectedResult = HttpStatusCode.OK)]
    [TestCase(5, ExpectedResult = HttpStatusCode.OK)]
    [TestCase(6, ExpectedResult = HttpStatusCode.Conflict)]
    [TestCase(0, ExpectedResult = HttpStatusCode.BadRequest)]
    public Task<HttpStatusCode> SellsOnlyWhatIsInStock(int quantity) => Buy(quantity, "tea");
}
