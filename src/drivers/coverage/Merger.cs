// Adds up reports in Microsoft's binary format, with the library of the tool that wrote them.
// merger.c starts it: FOLDER LIST (OPERATION OUTPUT)...
using System;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Threading;
using System.Threading.Tasks;

internal static class Merger
{
    private const string Library = "Microsoft.CodeCoverage.Core";

    private static int Main(string[] arguments)
    {
        try
        {
            Assembly library = Assembly.LoadFrom(Path.Combine(arguments[0], Library + ".dll"));
            string[] inputs = File.ReadAllText(arguments[1]).TrimEnd('\0').Split('\0');
            for (int i = 2; i < arguments.Length; i += 2)
            {
                Merge(library, inputs, arguments[i], arguments[i + 1]);
            }

            return 0;
        }
        catch (Exception exception)
        {
            Console.Error.WriteLine(exception.GetBaseException().Message);
            return 1;
        }
    }

    private static void Merge(Assembly library, string[] inputs, string operation, string output)
    {
        Type Find(string name) => library.GetType(Library + "." + name, true);
        object configuration = Activator.CreateInstance(Find("CoverageFileConfiguration"));
        configuration.GetType().GetProperty("SkipInvalidData").SetValue(configuration, false);
        object utility = Activator.CreateInstance(Find("CoverageFileUtilityV2"), configuration);
        object[] values =
        {
            output, inputs, Enum.Parse(Find("CoverageMergeOperation"), operation),
            CancellationToken.None,
        };
        MethodInfo merge = utility.GetType().GetMethod("MergeCoverageFilesAsync");
        string written = ((Task<string[]>)merge.Invoke(utility, values)).Result.Single();
        if (written != output)
        {
            File.Copy(written, output, true);
        }
    }
}
