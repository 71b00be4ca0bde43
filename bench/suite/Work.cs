using System.Runtime.CompilerServices;

namespace Bench;

public static class Work
{
    // Optimised from the first call, so that a step costs the same in a new process as in an old one.
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public static void Compute(long steps)
    {
        // Xorshift: each step needs the one before, and the state never becomes zero.
        ulong state = 1;
        for (long step = 0; step < steps; step++)
        {
            state ^= state << 13;
            state ^= state >> 7;
            state ^= state << 17;
        }
        Assert.That(state, Is.Not.Zero);
    }
}
