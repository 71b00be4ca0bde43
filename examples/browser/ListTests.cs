using OpenQA.Selenium;

namespace ShoppingList;

public abstract class PageTest
{
    protected static IEnumerable<string> Items => Browser.Driver.FindElements(By.TagName("li")).Select(item => item.Text);

    [SetUp]
    public void Open() => Browser.Driver.Navigate().GoToUrl("http://localhost:8090/");

    protected static void Add(string text) => Browser.Driver.FindElement(By.Name("entry")).SendKeys(text + Keys.Enter);
}

public class AddingTests : PageTest
{
    [Test]
    public void ItemsKeepTheirOrder()
    {
        Add("tea");
        Add("milk");

        Assert.That(Items, Is.EqualTo(new[] { "tea", "milk" }));
    }
}

public class RemovingTests : PageTest
{
    [Test]
    public void AClickRemovesAnItem()
    {
        Add("bread");
        Add("jam");
        Browser.Driver.FindElement(By.TagName("li")).Click();

        Assert.That(Items, Is.EqualTo(new[] { "jam" }));
    }
}

public class BlankTests : PageTest
{
    [Test]
    public void BlanksAddNothing()
    {
        Add("   ");

        Assert.That(Items, Is.Empty);
    }
}

public class MarkupTests : PageTest
{
    [Test]
    public void MarkupStaysText()
    {
        Add("<b>salt</b>");

        Assert.That(Items, Is.EqualTo(new[] { "<b>salt</b>" }));
    }
}
