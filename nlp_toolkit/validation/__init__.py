"""Which reports train and which test: the one splitter, designs, trials and scoring."""
