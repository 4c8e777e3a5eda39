from cfcore.cli import main

main()
