"""The three kinds of file that bags are kept in. Each gives what it holds, even if cut off."""
