using System.Net;

namespace Shop;

/// <summary>The shop's HTTP API. The port is fixed, so a machine has only one.</summary>
public sealed class Server : IDisposable
{
    public const string Address = "http://127.0.0.1:58090/";

    private readonly HttpListener listener = new() { Prefixes = { Address } };

    public Server()
    {
        listener.Start();
        _ = Task.Run(Serve);
    }

    public void Dispose() => listener.Close();

    private async Task Serve()
    {
        while (listener.IsListening)
        {
            var context = await listener.GetContextAsync();
            context.Response.StatusCode = (int)await Handle(context.Request);
            context.Response.Close();
        }
    }

    // POST /buy/tea?quantity=2&card=visa, and the same for /refund.
    private static async Task<HttpStatusCode> Handle(HttpListenerRequest request)
    {
        if (request.Url!.AbsolutePath.Split('/') is not [_, var action, var item])
            return HttpStatusCode.NotFound;
        if (!int.TryParse(request.QueryString["quantity"], out var quantity) || quantity < 1)
            return HttpStatusCode.BadRequest;
        if (!await Bank.Accepts(request.QueryString["card"]))
            return HttpStatusCode.PaymentRequired;

        if (action == "buy" && Stock.Count(item) >= quantity)
            Stock.Add(item, -quantity);
        else if (action == "refund" && Ledger.Read().Contains($"buy {quantity} {item}"))
            Stock.Add(item, quantity);
        else
            return HttpStatusCode.Conflict;

        Ledger.Write($"{action} {quantity} {item}");
        return HttpStatusCode.OK;
    }
}
