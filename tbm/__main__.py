from tbm.cli import main

main()
