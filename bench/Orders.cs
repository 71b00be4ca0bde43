using Microsoft.EntityFrameworkCore;

namespace Bench;

public class Order
{
    public int Id { get; set; }

    public string Owner { get; set; } = "";
}

public class Orders : DbContext
{
    public DbSet<Order> All => Set<Order>();

    /// <summary>Empties the one database, and fails if another test uses it meanwhile.</summary>
    public static void Use(string owner, int milliseconds)
    {
        using Orders orders = new();
        orders.Database.EnsureCreated();
        orders.All.ExecuteDelete();
        orders.Add(new Order { Owner = owner });
        orders.SaveChanges();
        Thread.Sleep(milliseconds);
        Work.Require(orders.All.AsNoTracking().Single().Owner == owner);
    }

    protected override void OnConfiguring(DbContextOptionsBuilder options) =>
        options.UseNpgsql("Host=localhost;Port=54329;Username=postgres;Password=x;Database=orders");
}
