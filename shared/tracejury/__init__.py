"""The library that reads and scores an agent's turns. Importing it changes nothing in the program."""
