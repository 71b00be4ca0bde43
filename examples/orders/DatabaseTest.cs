using Npgsql;

namespace Orders;

/// <summary>Each class assumes that the table is its own, and empties it when it is done.</summary>
public abstract class DatabaseTest
{
    // lanes sets this variable for [service db]. The usual address would work in a lane too.
    private static readonly string ConnectionString =
        Environment.GetEnvironmentVariable("ConnectionStrings__db")
        ?? "Host=localhost;Port=5432;Database=shop;Username=shop;Password=shop";

    [OneTimeTearDown]
    public void EmptyTheTable() => Query("DELETE FROM orders");

    protected static void Place(string customer, int cents)
    {
        Query("INSERT INTO orders (customer, cents) VALUES ($1, $2)", customer, cents);

        // Stands for the slow part of placing an order, such as a payment.
        Thread.Sleep(200);
    }

    protected static object? Query(string sql, params object[] values)
    {
        using var connection = new NpgsqlConnection(ConnectionString);
        connection.Open();
        using var command = new NpgsqlCommand(sql, connection);
        command.Parameters.AddRange(values.Select(value => new NpgsqlParameter { Value = value }).ToArray());
        return command.ExecuteScalar();
    }
}
