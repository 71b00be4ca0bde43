using System.Net;

namespace Shop.Tests;

/// <summary>
/// Opens the shop for each test. Two tests at once would fight over the static, the file and the
/// port, which is why this suite is serial.
/// </summary>
public abstract class ShopTest
{
    private Server? server;

    [SetUp]
    public void OpenShop()
    {
        Stock.Clear();
        Stock.Add("tea", 5);
        Ledger.Clear();
        server = new Server();
    }

    [TearDown]
    public void CloseShop()
    {
        server?.Dispose();
        Ledger.Clear();
    }

    protected static Task<HttpStatusCode> Buy(int quantity, string item, string card = "visa") =>
        Post($"buy/{item}?quantity={quantity}&card={card}");

    protected static Task<HttpStatusCode> Refund(int quantity, string item) =>
        Post($"refund/{item}?quantity={quantity}&card=visa");

    private static async Task<HttpStatusCode> Post(string path)
    {
        using var client = new HttpClient(new SocketsHttpHandler { UseProxy = false });
        using var response = await client.PostAsync(Server.Address + path, null);
        return response.StatusCode;
    }
}
