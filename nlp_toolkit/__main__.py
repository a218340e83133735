from nlp_toolkit.cli import main

main()
