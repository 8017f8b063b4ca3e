package cli

import (
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
	"aromba/manifests"
)

const leastProductKey = 16

func intakeCommand() *cli.Command {
	return &cli.Command{
		Name:        "intake",
		Usage:       "let a product on this machine ask for pages for its users",
		Description: example("aromba intake add shop http://127.0.0.1:8080/aromba"),
		Action:      withInstance(listProducts),
		Commands: []*cli.Command{{
			Name:        "add",
			Usage:       "poll a product for jobs, or change its address or key; the key is asked for, or read from standard input",
			ArgsUsage:   "NAME ADDRESS",
			Description: example("aromba intake add shop http://127.0.0.1:8080/aromba"),
			Action:      withInstance(addProduct),
		}, {
			Name:        "list",
			Usage:       "list the products, their automatic occasions, and what they have cost today",
			Description: example("aromba intake list"),
			Flags:       []cli.Flag{jsonFlag()},
			Action:      withInstance(listProducts),
		}, {
			Name:        "remove",
			Usage:       "forget a product, with its key, jobs and occasions; the library stays",
			ArgsUsage:   "NAME",
			Description: example("aromba intake remove shop"),
			Action:      withInstance(removeProduct),
		}, {
			Name:      "auto",
			Usage:     "name an occasion whose page goes out before you see it, and say what page; {name} stands for a number of the product's",
			ArgsUsage: "NAME OCCASION [WORDS]",
			Description: example(`aromba intake auto shop offer "A calculator for a loan of {amount} euros"`,
				"aromba intake auto shop offer --off"),
			Flags:  []cli.Flag{yesToCardFlag(), &cli.BoolFlag{Name: "off", Usage: "end the occasion"}},
			Action: withInstance(nameOccasion),
		}, reviewCommand(), libraryCommand()},
	}
}

func addProduct(ctx context.Context, command *cli.Command, instance *instance) error {
	if err := needArguments(command, 2, 2); err != nil {
		return err
	} else if err := manifests.CheckName(command.Args().First()); err != nil {
		return misusef(command, "%v", err)
	}
	address, err := wire.OnLoopback(command.Args().Get(1))
	if err != nil {
		return err
	}
	product := wire.ProductKey{Product: wire.Product{Name: command.Args().First(), URL: address.String()}}
	if product.Key, err = readKey(openScreen(), "The product's key (it is not shown): "); err != nil {
		return err
	} else if len(product.Key) < leastProductKey {
		return fmt.Errorf(`a product's key has at least %d characters; make one with "openssl rand -hex 24", and give it to the product too`,
			leastProductKey)
	}
	if _, err := wire.AllowProduct.Send(ctx, instance.warden, product.Product); err != nil {
		return err
	}
	status, err := wire.SetProduct.Send(ctx, instance.worker, product)
	if err != nil {
		return err
	}
	message := fmt.Sprintf("Aromba now polls %s at %s.", product.Name, product.URL)
	if status.Trouble != "" {
		fmt.Fprintf(os.Stderr, "Saved, but %s.\n", plain(status.Trouble))
	} else {
		message += " It answered."
	}
	if model, err := wire.GetModel.Send(ctx, instance.worker, wire.None{}); err == nil && model.URL == "" {
		message += "\nIts jobs wait until there is a model; \"aromba key\" sets one."
	}
	return say(message + "\nEach page comes to you as a card before its user gets it.")
}

func listProducts(ctx context.Context, command *cli.Command, instance *instance) error {
	status, err := wire.Products.Send(ctx, instance.worker, wire.None{})
	if err != nil {
		return err
	}
	occasions, err := wire.Occasions.Send(ctx, instance.warden, wire.None{})
	if err != nil {
		return err
	} else if len(status.Products) == 0 {
		return show(command, status.Products, `No product is polled. "aromba intake add NAME ADDRESS" adds one.`)
	}
	var text strings.Builder
	for i, product := range status.Products {
		fmt.Fprintf(&text, "%s at %s\n  jobs in 24 hours: %d, waiting for you: %d\n", product.Name, product.URL, product.Jobs, product.Waiting)
		for _, occasion := range occasions {
			if occasion.Product == product.Name {
				status.Products[i].Occasions = append(status.Products[i].Occasions, occasion)
				fmt.Fprintf(&text, "  automatic for %s: %s\n", occasion.Name, occasion.Words)
			}
		}
		if product.Trouble != "" {
			fmt.Fprintf(&text, "  %s\n", oneLine(wire.Sentence(product.Trouble)))
		}
	}
	fmt.Fprintf(&text, "Products have cost %v today, of their share of %v.", status.Spent, status.Share)
	return show(command, status.Products, text.String())
}

// removeProduct tells both sides whatever the Worker lists, so that it also ends an add that was cut short.
func removeProduct(ctx context.Context, command *cli.Command, instance *instance) error {
	if err := needArguments(command, 1, 1); err != nil {
		return err
	}
	product := wire.Product{Name: command.Args().First()}
	status, err := wire.Products.Send(ctx, instance.worker, wire.None{})
	if err == nil {
		_, err = wire.AllowProduct.Send(ctx, instance.warden, product)
	}
	if err == nil {
		_, err = wire.SetProduct.Send(ctx, instance.worker, wire.ProductKey{Product: product})
	}
	if err != nil {
		return err
	} else if !slices.ContainsFunc(status.Products, func(listed wire.ProductStatus) bool { return listed.Name == product.Name }) {
		return fmt.Errorf(`there is no product %s; "aromba intake list" shows them`, product.Name)
	}
	return say(fmt.Sprintf("Forgot %s, with its key, jobs and occasions.", product.Name))
}

func nameOccasion(ctx context.Context, command *cli.Command, instance *instance) error {
	if err := needArguments(command, 2, math.MaxInt); err != nil {
		return err
	}
	arguments := command.Args().Slice()
	words := strings.Fields(strings.Join(arguments[2:], " "))
	occasion := wire.Occasion{Product: arguments[0], Name: arguments[1], Words: strings.Join(words, " ")}
	if command.Bool("off") != (occasion.Words == "") {
		return misusef(command, "either say in words what page the occasion gets, or give --off")
	}
	return settle(ctx, command, instance, wire.ProposeOccasion, occasion, "")
}
