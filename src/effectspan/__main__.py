from effectspan.cli import main

main()
